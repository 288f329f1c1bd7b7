"""The names that verdicts and annotations carry."""

WIFI = ("802.11b", "802.11g", "802.11n", "802.11ac", "802.11ax")
UNKNOWN = "unknown"
CLASSES = (*WIFI, UNKNOWN)

#: Without their preamble, 802.11n and 802.11ac look alike.
N_OR_AC = "802.11n/ac"
