id: cognitive_tprime_classifier
label: T-PRIME Classifier
category: '[Cognitive]'
flags: [python]

parameters:
-   id: model
    label: Model
    dtype: string
    default: wifi-stream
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

outputs:
-   domain: message
    id: pdus
    optional: true

asserts:
- ${ window >= 1 }
- ${ model != 'wifi-stream' or window == 16384 }
- ${ 1 <= threads <= 256 }

templates:
    imports: from gnuradio import cognitive
    make: cognitive.tprime_classifier(model=${model}, threads=${threads})

documentation: |-
    Runs a model on normalised windows, and sends one PDU for each burst. Burst Classifier holds this block with all that it needs in front.

    For wifi-stream, feed it from Tag-Keeping Resampler (to 20e6), IQ Slicer (window 16384, hop 14336) and RMS Normalize (windows of 16384, DC removed). Other wiring stops with an error that gives the right values. Without the resampler or an rx_rate tag, the samples are taken to be at the model's rate.

    Model: the name of a bundled model, or the path of an ONNX file from gr-cognitive train.
    Threads: how many run the model.
    Window: the model's window, in samples. It only sizes the port in this editor.

    Each PDU on pdus is a dict and a vector of the classes' probabilities. The dict holds:
        label: 802.11b, 802.11g, 802.11n, 802.11ac, 802.11ax or unknown; 802.11n/ac when the preamble that tells those two apart was missed.
        confidence: the probability of that label, from 0 to 1.
        sample_start, sample_count, sample_rate: the span, in the source's own samples.
        power_dbfs: mean power in the model's band, without DC. An amplitude of 1 at the source is 0 dBFS.
        continues: true on each 10 ms piece of a longer signal, except the last.
        rx_time, rx_freq: when the source tags them.

    Idle air gives no PDU. An error stops the flowgraph, and the program exits with status 1.

file_format: 1
