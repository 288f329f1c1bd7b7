id: cognitive_rms_normalize
label: RMS Normalize
category: '[Cognitive]'
flags: [python]

parameters:
-   id: window
    label: Window (samples)
    dtype: int
    default: '1024'
-   id: vector
    label: Items
    dtype: enum
    default: 'False'
    options: ['False', 'True']
    option_labels: [Samples (stream), Windows (vectors)]
-   id: remove_dc
    label: Remove DC
    dtype: bool
    default: 'False'
    options: ['False', 'True']
    option_labels: ['No', 'Yes']
-   id: floor
    label: Silence Floor (RMS)
    dtype: real
    default: 1e-12
    hide: part

inputs:
-   domain: stream
    dtype: complex
    vlen: ${ window if str(vector) == 'True' else 1 }

outputs:
-   domain: stream
    dtype: complex
    vlen: ${ window if str(vector) == 'True' else 1 }

asserts:
- ${ 1 <= window <= 1048576 }
- ${ floor >= 0 }

templates:
    imports: from gnuradio import cognitive
    make: cognitive.rms_normalize(window=${window}, vector=${vector}, remove_dc=${remove_dc}, floor=${floor})

documentation: |-
    Scales each window of complex samples to unit RMS, and tags the gain that it took out.

    Window: samples normalised together, from 1 to 1048576.
    Items: Windows takes vectors of that length, as the IQ Slicer makes them. Samples takes a plain stream in consecutive stretches of that length, a shorter last one included.
    Remove DC: subtract each window's mean first.
    Silence Floor: a linear amplitude, not dB. A window whose RMS is under it is not amplified, and its gain reads 1.

    NaN and infinite samples are left out of the statistics and come out as zeros. So does the padding of a window tagged window_valid.

    Input tags pass unchanged. Tags added, on a window's first item:
        rms_gain (double): on every window; input = output * rms_gain + DC.
        bad_samples (uint64): the number of NaN and infinite samples, when there are any.

file_format: 1
