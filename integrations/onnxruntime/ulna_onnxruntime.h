/* Adds ulna's execution provider to an ONNX Runtime session. There is nothing to link. */
#ifndef ULNA_ONNXRUNTIME_H
#define ULNA_ONNXRUNTIME_H

#include <onnxruntime_c_api.h>
#include <string.h>

#if ORT_API_VERSION < 24
#error "ulna's provider needs the headers of ONNX Runtime 1.24 or later"
#endif

#define ULNA_ONNXRUNTIME_NAME "ulna"

/* Keys for AddSessionConfigEntry. */
#define ULNA_ONNXRUNTIME_PREFIX "ep." ULNA_ONNXRUNTIME_NAME "."
/** A file, to which lines are added that tell what was claimed, declined and run. */
#define ULNA_ONNXRUNTIME_REPORT ULNA_ONNXRUNTIME_PREFIX "report"
/** The session's intra-op threads. The default is the count of processors. */
#define ULNA_ONNXRUNTIME_THREADS ULNA_ONNXRUNTIME_PREFIX "threads"
/** Forces a variant, as ulna_variant_name() spells it. */
#define ULNA_ONNXRUNTIME_VARIANT ULNA_ONNXRUNTIME_PREFIX "variant"
/** Op types to leave to the CPU provider, with commas between. Since version 1.1. */
#define ULNA_ONNXRUNTIME_EXCLUDE ULNA_ONNXRUNTIME_PREFIX "exclude"
/** "1" lets fp16 products, convolutions and attention sum in fp16. Since version 1.1. */
#define ULNA_ONNXRUNTIME_SUM_IN_F16 ULNA_ONNXRUNTIME_PREFIX "sum_in_f16"
/** "faster", the default, or "all" to take nodes even where that is slower. Since version 1.1. */
#define ULNA_ONNXRUNTIME_CLAIM ULNA_ONNXRUNTIME_PREFIX "claim"

/** Makes sessions with these options use ulna. The first call for an environment loads `library`,
 * the absolute path of libulna_onnxruntime, and must not overlap another. */
static inline OrtStatus *ulna_onnxruntime_append(const OrtApi *api, OrtEnv *environment,
                                                 OrtSessionOptions *options,
                                                 const ORTCHAR_T *library)
{
    for (int is_loaded = 0;; is_loaded = 1) {
        const OrtEpDevice *const *devices;
        size_t count;
        OrtStatus *status = api->GetEpDevices(environment, &devices, &count);
        if (status)
            return status;
        for (size_t i = 0; i < count; i++)
            if (strcmp(api->EpDevice_EpName(devices[i]), ULNA_ONNXRUNTIME_NAME) == 0)
                return api->SessionOptionsAppendExecutionProvider_V2(options, environment,
                                                                     &devices[i], 1, NULL, NULL, 0);
        if (is_loaded)
            return api->CreateStatus(ORT_FAIL, "the library offers no provider named ulna");
        status = api->RegisterExecutionProviderLibrary(environment, ULNA_ONNXRUNTIME_NAME, library);
        if (status)
            return status;
    }
}

#endif
