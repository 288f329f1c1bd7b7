id: cognitive_radiollm_denoiser
label: RadioLLM Denoiser
category: '[Cognitive]'
flags: [python]

parameters:
-   id: model
    label: Model
    dtype: string
    default: radiollm
-   id: threads
    label: Threads
    dtype: int
    default: '1'
    hide: part

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: stream
    dtype: complex

asserts:
- ${ model not in ('wifi-stream', 'tprime-sm', 'tprime-lg') }
- ${ 1 <= threads <= 256 }

templates:
    imports: from gnuradio import cognitive
    make: cognitive.radiollm_denoiser(model=${model}, threads=${threads})

documentation: |-
    Takes the noise out of a complex stream, at any sample rate and level. The output has the input's length, alignment and scale, and each tag stays on its own sample.

    Model: radiollm, or the path of any denoiser's ONNX file. Build radiollm once with: gr-cognitive models build radiollm
    Threads: how many run the model. They do not change the result.

    radiollm is far slower than a radio, so use it on recordings or narrow channels. Nothing is skipped: a faster source waits, and a radio then overflows.

    Overlapping windows are cross-faded. None straddles a gap tag, a changed rx_freq or rx_rate, or a jump in rx_time. Samples leave a batch of windows at a time, and the last ones when the source ends. NaN and infinite samples pass through as they came, with one warning.

    An error stops the flowgraph, and the program exits with status 1.

file_format: 1
