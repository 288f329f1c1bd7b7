id: cognitive_tprime_classifier
label: T-PRIME Classifier
category: '[Cognitive]'
flags: [python]

parameters:
-   id: model
    label: Model
    dtype: string
    default: wifi-stream
-   id: window_ms
    label: Look (ms)
    dtype: real
    default: '0'
    hide: ${ 'none' if window_ms else 'part' }
-   id: when_behind
    label: When Behind
    dtype: enum
    default: wait
    options: [wait, skip]
    option_labels: [Wait (files), Skip (radios)]
-   id: provider
    label: Provider
    dtype: enum
    default: auto
    options: [auto, cpu, cuda, tensorrt]
    option_labels: [Auto, CPU, CUDA, TensorRT]
    hide: part
-   id: thresholds
    label: Thresholds
    dtype: raw
    default: dict()
    hide: ${ 'none' if thresholds else 'part' }
-   id: threads
    label: Threads
    dtype: int
    default: '1'
    hide: part
-   id: window
    label: Window (samples)
    dtype: int
    default: '16384'

inputs:
-   domain: stream
    dtype: complex
    vlen: ${ window }
-   domain: message
    id: cmd
    optional: true

outputs:
-   domain: message
    id: pdus
    optional: true
-   domain: message
    id: stats
    optional: true

asserts:
- ${ window >= 1 }
- "${ window == dict([('wifi-stream', 16384), ('tprime-sm', 1536), ('tprime-lg', 8192), ('modulation', 8192)]).get(model, window) }"
- ${ window_ms == 0 or 0.05 <= window_ms <= 100 }
- ${ window_ms == 0 or model not in ('modulation', 'tprime-sm', 'tprime-lg') }
- ${ model not in ('denoise-stream', 'radiollm') }
- ${ 1 <= threads <= 256 }

templates:
    imports: from gnuradio import cognitive
    make: cognitive.tprime_classifier(model=${model}, threads=${threads}, window_ms=${window_ms}, when_behind="${when_behind}", provider="${provider}"${ '' if thresholds == 'dict()' else ', thresholds=' + thresholds })
    callbacks:
    - set_model(${model})
    - set_thresholds(${thresholds})

documentation: |-
    Runs a model on normalised windows, and sends one PDU for each verdict. Burst Classifier does the same, with all that it needs in front.

    Feed it from Tag-Keeping Resampler, IQ Slicer and RMS Normalize (on windows), set for the model:
        wifi-stream: 20e6; window 16384, hop 14336; DC removed.
        tprime-sm: 20e6; window and hop 1536; DC removed.
        tprime-lg: 20e6; window and hop 8192; DC removed.
        modulation: any rate, so no resampler; window and hop 8192; DC kept.
        Any other: as gr-cognitive models inspect says.

    Other wiring stops with an error that gives the right values. Without the resampler or an rx_rate tag, the samples are taken to be at the model's rate. If the model takes any rate, its PDUs then have sample_rate 0, no rx_time, and frequencies as shares of the rate.

    Window: the model's window, in samples. It only sizes the port in this editor.

    The other parameters, the PDUs, stats and cmd are as Burst Classifier's help describes them, with two exceptions: cmd has no key freq, and a new model must need the same wiring.

file_format: 1
