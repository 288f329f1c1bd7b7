id: cognitive_recording_source
label: Recording Source
category: '[Cognitive]'
flags: [python, throttle]

parameters:
-   id: recording
    label: File
    dtype: file_open
    default: cognitive.EXAMPLE_RECORDING
-   id: rate
    label: Sample Rate
    dtype: real
    default: '0'
    hide: ${ 'none' if rate else 'part' }
-   id: format
    label: Raw Format
    dtype: string
    default: ''
    hide: part
-   id: repeat
    label: Repeat
    dtype: bool
    default: 'False'
    hide: ${ 'none' if repeat else 'part' }

outputs:
-   domain: stream
    dtype: complex

asserts:
- ${ rate >= 0 }
- ${ format in ('', 'cf32', 'cf64', 'ci16', 'ci8', 'cu8') }

templates:
    imports: from gnuradio import cognitive
    make: cognitive.recording_source(${recording}, rate=${rate}, format=${format}, repeat=${repeat})

documentation: |-
    Plays a recording, as fast as the flowgraph takes it unless Repeat is on. Integer samples are scaled to a full scale of 1.

    File: SigMF (either file of the pair, or an archive), two-channel WAV or raw IQ. The last two may come from a FIFO, or from standard input as -, but then cannot repeat.
    Sample Rate: in Hz; 0 takes the file's own. Raw IQ needs it.
    Raw Format: cf32, cf64, ci16, ci8 or cu8, for raw IQ whose extension names none.
    Repeat: play in a loop, no faster than real time, for a window to show. Each new start is tagged gap.

    The first sample is tagged rx_rate, with rx_freq and rx_time if the file states them. So is each sample where the file's captures show a gap or a retune; that one is also tagged gap.

file_format: 1
