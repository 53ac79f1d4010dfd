/* A panel: the query rows of one key head that one task takes, and where their data lies. */
#ifndef ULNA_ATTENTION_PANEL_H
#define ULNA_ATTENTION_PANEL_H

#include "src/attention/schedule.h"
#include "src/attention/window.h"
#include "src/core/rows.h"

typedef struct {
    const ulna_schedule *schedule;
    const ulna_attention_problem *problem;
    char *scratch;
    size_t batch, key_head, first_row, rows;
    batch_window window;
    key_range keys, shared_keys; /* in the window of any row, and of every row */
} query_panel;

static inline float *scratch_at(const query_panel *panel, size_t offset)
{
    return (float *)(panel->scratch + offset);
}

/* A row's query, and its head among those of the group. */
typedef struct {
    size_t query, head;
} row_place;

/* `row` counts from the panel's first. Small heads cannot afford many divisions. */
static inline row_place place_of_row(const query_panel *panel, size_t row)
{
    const size_t group = panel->problem->group;
    row += panel->first_row;
    if (group <= 1)
        return (row_place){row, 0};
    return row < group ? (row_place){0, row} : (row_place){row / group, row % group};
}

static inline row_place next_place(const query_panel *panel, row_place at)
{
    return at.head + 1 < panel->problem->group ? (row_place){at.query, at.head + 1}
                                               : (row_place){at.query + 1, 0};
}

static inline size_t head_at(const query_panel *panel, row_place at)
{
    return panel->key_head * panel->problem->group + at.head;
}

/* An element of a [B, N, S, ...] grid. */
static inline void *element_at(const query_panel *panel, const ulna_grid *grid, row_place at,
                               size_t index)
{
    return ulna_grid_at(grid, panel->batch, head_at(panel, at), at.query, index);
}

/* The rows of such a grid from *at on. Cuts *count to those that lie one stride apart, and moves
 * *at past them. */
static inline strided_rows take_rows(const query_panel *panel, const ulna_grid *grid, row_place *at,
                                     size_t *count)
{
    const size_t group = panel->problem->group;
    const strided_rows rows = {element_at(panel, grid, *at, 0), grid->type,
                               row_stride(panel->problem, grid), grid->strides[3]};
    if (group > 1) {
        *count = ulna_min(*count, group - at->head);
        at->head += *count - 1;
    } else {
        at->query += *count - 1;
    }
    *at = next_place(panel, *at);
    return rows;
}

/* A panel's rows in the queries or the output of a single pass. */
static inline ulna_token_rows plain_rows(const query_panel *panel, const ulna_grid *grid,
                                         size_t size)
{
    return (ulna_token_rows){element_at(panel, grid, place_of_row(panel, 0), 0),
                             row_stride(panel->problem, grid), panel->rows, size, ULNA_F32};
}

static inline ulna_token_rows part_of_rows(ulna_token_rows rows, size_t first, size_t count)
{
    rows.data = ulna_step(rows.data, first, rows.stride);
    rows.count = count;
    return rows;
}

static inline key_range window_at(const query_panel *panel, row_place at)
{
    return window_between(&panel->window, at.query, at.query);
}

#endif
