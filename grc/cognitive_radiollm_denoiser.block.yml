id: cognitive_radiollm_denoiser
label: RadioLLM Denoiser
category: '[Cognitive]'
flags: [python]

parameters:
-   id: model
    label: Model
    dtype: string
    default: denoise-stream
-   id: fill_zeros
    label: Fill Zeros
    dtype: bool
    default: 'False'
-   id: remove_impulses
    label: Remove Impulses
    dtype: bool
    default: 'False'
-   id: remove_tones
    label: Remove Tones
    dtype: bool
    default: 'False'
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
-   id: threads
    label: Threads
    dtype: int
    default: '1'
    hide: part

inputs:
-   domain: stream
    dtype: complex
-   domain: message
    id: cmd
    optional: true

outputs:
-   domain: stream
    dtype: complex
-   domain: message
    id: stats
    optional: true

asserts:
- ${ model not in ('wifi-stream', 'modulation', 'tprime-sm', 'tprime-lg') }
- ${ 1 <= threads <= 256 }

templates:
    imports: from gnuradio import cognitive
    make: cognitive.radiollm_denoiser(model=${model}, threads=${threads}, fill_zeros=${fill_zeros}, remove_impulses=${remove_impulses}, remove_tones=${remove_tones}, when_behind="${when_behind}", provider="${provider}")
    callbacks:
    - set_model(${model})
    - set_fill_zeros(${fill_zeros})
    - set_remove_impulses(${remove_impulses})
    - set_remove_tones(${remove_tones})

documentation: |-
    Takes the noise out of a complex stream, at any sample rate and level. The output has the input's length, alignment and scale, and each tag stays on its own sample.

    Model: denoise-stream, which is ours and keeps up with an RTL-SDR; radiollm, the paper's, built once with gr-cognitive models build radiollm; or the path of any denoiser's ONNX file.
    Fill Zeros: treat each run of up to 1024 exact zeros inside a signal as a dropout. Longer runs are silence.
    Remove Impulses: replace outliers of 1 to about 64 samples. Wanted pulses that short, such as ADS-B, can go too.
    Remove Tones: subtract up to 8 narrow lines, which may drift slowly. Wanted ones, such as DC or an AM or OOK carrier, go too.
    When Behind: Wait denoises everything, but holds up the source, and a radio then overflows. Skip passes what the model has no time for as it came; a skipped tag with the value N marks N such samples.
    Provider: where the model runs. Auto keeps denoise-stream on the CPU, gives other models a GPU if it works and is faster, and says what it chose. Any other choice that cannot be met is an error.
    Threads: how many run the model. They do not change the result.

    The model and the three switches can change while the flowgraph runs, also by a dict or a pair on cmd with the keys model, fill_zeros, remove_impulses or remove_tones.

    stats sends a dict four times a second and at the end. In source samples since the start, air = denoised + skipped + lost; lost is left out where the source cannot show it. It also holds sample_rate, gaps, clipped and stalled_s.

    A tag with the key dropout and an integer value N marks N samples, from its own on. They are estimated from their neighbours, whatever they hold. The tag is passed on. One with any other value is ignored, and the first earns a warning.

    denoise-stream cleans a picture, a recording or a rough receiver's input. In white noise it cannot lower a matched filter's bit errors. radiollm is far slower than a radio.

    Overlapping windows are cross-faded. None straddles a gap tag, a changed rx_freq or rx_rate, or a jump in rx_time. Samples leave a batch of windows at a time, and the last ones when the source ends. NaN and infinite samples outside a dropout pass through as they came, with one warning.

    An error stops the flowgraph, and the program exits with status 1.

file_format: 1
