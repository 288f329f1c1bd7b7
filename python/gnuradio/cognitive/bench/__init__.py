"""What `gr-cognitive bench` measures. See docs/speed.md."""

#: Each section is a module of this package, whose `groups(bench)` gives the jobs to compare.
SECTIONS = {
    "wifi": "wifi-stream on one core",
    "cores": "the same on two",
    "tprime": "the T-PRIME networks",
    "modulation": "the modulation model",
    "denoise": "denoise-stream",
    "radiollm": "RadioLLM",
    "blocks": "the C++ blocks",
    "commands": "survey, annotate, watch, record, the gate and the sink",
    "growth": "each command on ten times the input",
    "formats": "reading and writing files",
    "generators": "generated signals",
    "training": "training steps",
    "startup": "help, imports and the first verdict",
}
