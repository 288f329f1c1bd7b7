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
-   id: window_ms
    label: Look (ms)
    dtype: real
    default: '0'
    hide: ${ 'none' if window_ms else 'part' }
-   id: offset_hz
    label: Channel Offset (Hz)
    dtype: real
    default: '0'
    hide: ${ 'none' if offset_hz else 'part' }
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
-   id: pass_through
    label: Pass Through
    dtype: bool
    default: 'False'
-   id: center_freq
    label: Center Frequency (Hz)
    dtype: real
    default: '0'
    hide: ${ 'none' if center_freq else 'part' }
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

inputs:
-   domain: stream
    dtype: complex
-   domain: message
    id: cmd
    optional: true

outputs:
-   domain: stream
    dtype: complex
    multiplicity: ${ 1 if pass_through else 0 }
    hide: ${ not pass_through }
-   domain: message
    id: pdus
    optional: true
-   domain: message
    id: stats
    optional: true

asserts:
- ${ samp_rate >= 0 }
- ${ center_freq >= 0 }
- ${ samp_rate == 0 or model not in ('wifi-stream', 'tprime-sm', 'tprime-lg') or samp_rate >= 18e6 + 2 * abs(offset_hz) }
- ${ window_ms == 0 or 0.05 <= window_ms <= 100 }
- ${ window_ms == 0 or model not in ('modulation', 'tprime-sm', 'tprime-lg') }
- ${ offset_hz == 0 or model != 'modulation' }
- ${ model not in ('denoise-stream', 'radiollm') }
- ${ 1 <= threads <= 256 }

templates:
    imports: from gnuradio import cognitive
    make: cognitive.burst_classifier(samp_rate=${samp_rate}, model=${model}, threads=${threads}, window_ms=${window_ms}, offset_hz=${offset_hz}, when_behind="${when_behind}", provider="${provider}", pass_through=${pass_through}${ '' if center_freq == '0' else ', center_freq=' + center_freq }${ '' if thresholds == 'dict()' else ', thresholds=' + thresholds })
    callbacks:
    - set_model(${model})
    - set_thresholds(${thresholds})
    - set_center_freq(${center_freq})

documentation: |-
    Names every burst in a complex stream. Start here: it does the work of Tag-Keeping Resampler, IQ Slicer, RMS Normalize and T-PRIME Classifier, as the model needs it.

    Sample Rate: of the input, in Hz; 0 follows the rx_rate tags, which hold the rate that a radio really gave. The Wi-Fi models need 18e6 or more, and twice the offset on top.
    Model: wifi-stream, modulation, tprime-sm, tprime-lg, or the path of an ONNX file from gr-cognitive train, finetune or models adopt. modulation works at any sample rate, finds signals anywhere in the band, and names each as BPSK, QPSK, OQPSK, 8PSK, PAM4, QAM16, QAM64, GFSK, CPFSK, OOK, AM-DSB, AM-SSB, WBFM or unknown. The two T-PRIME models send one PDU for each window, and so does a few-shot or adopted model, with its own labels.
    Look: 0 for one PDU for each burst. From 0.05 to 100 ms, wifi-stream sends one for each look of that length; longer looks hear weaker steady traffic.
    Channel Offset: of the channel from the stream's centre, for a stream wider than one channel. A model that takes any sample rate is given the stream as it is, and refuses an offset.
    When Behind: Wait loses nothing, but holds up the source, and a radio then overflows. Skip never holds it up: once 0.2 s of air awaits the model, most of that is dropped and counted.
    Provider: where the model runs. Auto keeps wifi-stream and modulation on the CPU, gives other models a GPU if it works and is faster, and says what it chose. Any other choice that cannot be met is an error.
    Thresholds: those of a burst model that are to change, such as dict(named=0.8, shortest=400). The names are busy, start, gap_slots, mean_busy, shortest, preamble, named, neighbour_start and neighbour_mean_busy.
    Pass Through: also send the stream on, about 11 ms late. Each verdict's dict is a verdict tag on its first sample, and a skipped tag with the value N marks N samples that have none. With Skip, a slow reader loses samples, marked by a gap tag.
    Center Frequency: for the verdicts' rx_freq; 0 follows the rx_freq tags. Use the radio's own variable if it does not tag retunes: no verdict spans a change.
    Threads: how many run the model.

    The model, thresholds and center frequency can change while the flowgraph runs, also by a dict or a pair on cmd with the keys model, freq or a threshold's name. A change ends the burst in progress.

    Each PDU on pdus is a dict and a vector of the classes' probabilities. The dict holds:
        label: 802.11b, 802.11g, 802.11n, 802.11ac, 802.11ax or unknown; 802.11n/ac when the preamble that tells those two apart was missed; noise for an empty window or look.
        offset_hz: 0 on this channel; otherwise how far off the neighbour that sent it is. Such spans may overlap the others. From modulation, the centre of the signal.
        bandwidth_hz: from modulation only; the width that holds 99% of the power.
        confidence: the probability of that label, from 0 to 1.
        sample_start, sample_count, sample_rate: the span, in the source's own samples.
        power_dbfs: mean power in the model's band, without DC. An amplitude of 1 at the source is 0 dBFS. From modulation, the signal's own power.
        continues: true on each piece of a longer signal, except the last. A Wi-Fi piece lasts 10 ms.
        rx_time, rx_freq: when the source tags them.

    stats sends a dict four times a second and at the end. In source samples since the start, air = classified + idle + skipped + lost; lost is left out where the source cannot show it. It also holds sample_rate, gaps, clipped, stalled_s and unsent.

    Between bursts, no PDU is sent. An error stops the flowgraph, and the program exits with status 1.

file_format: 1
