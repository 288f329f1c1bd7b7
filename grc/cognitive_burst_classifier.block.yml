id: cognitive_burst_classifier
label: Burst Classifier
category: '[Cognitive]'
flags: [python]

parameters:
-   id: samp_rate
    label: Sample Rate
    dtype: real
    default: samp_rate
-   id: model
    label: Model
    dtype: string
    default: wifi-stream
-   id: threads
    label: Threads
    dtype: int
    default: '1'
    hide: part

inputs:
-   domain: stream
    dtype: complex

outputs:
-   domain: message
    id: pdus
    optional: true

asserts:
- ${ samp_rate > 0 }
- ${ model != 'wifi-stream' or samp_rate >= 18e6 }
- ${ 1 <= threads <= 256 }

templates:
    imports: from gnuradio import cognitive
    make: cognitive.burst_classifier(samp_rate=${samp_rate}, model=${model}, threads=${threads})

documentation: |-
    Names every burst in a complex stream. Start here: it wires Tag-Keeping Resampler, IQ Slicer, RMS Normalize and T-PRIME Classifier as the model needs them.

    Sample Rate: of the input, in Hz. wifi-stream needs 18e6 or more, tuned to the centre of a 20 MHz channel.
    Model: the name of a bundled model, or the path of an ONNX file from gr-cognitive train.
    Threads: how many run the model.

    Each PDU on pdus is a dict and a vector of the classes' probabilities. The dict holds:
        label: 802.11b, 802.11g, 802.11n, 802.11ac, 802.11ax or unknown; 802.11n/ac when the preamble that tells those two apart was missed.
        confidence: the probability of that label, from 0 to 1.
        sample_start, sample_count, sample_rate: the span, in the source's own samples.
        power_dbfs: mean power in the model's band, without DC. An amplitude of 1 at the source is 0 dBFS.
        continues: true on each 10 ms piece of a longer signal, except the last.
        rx_time, rx_freq: when the source tags them.

    Idle air gives no PDU. An error stops the flowgraph, and the program exits with status 1.

file_format: 1
