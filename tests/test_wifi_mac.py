"""MAC frames and aggregates are well formed."""

import pytest
import wifi_receiver as rx

from gnuradio.cognitive.synth.wifi import mac

STATION, BSSID = bytes(range(2, 8)), bytes(range(10, 16))


@pytest.mark.parametrize(
    ("frame", "frame_type", "subtype", "length", "receiver"),
    [
        (mac.ack(STATION), 1, 13, 14, STATION),
        (mac.cts(STATION, 100), 1, 12, 14, STATION),
        (mac.rts(BSSID, STATION, 100), 1, 11, 20, BSSID),
        (mac.block_ack(STATION, BSSID, 7, 2**64 - 1), 1, 9, 32, STATION),
        (mac.data(b"hello", STATION, BSSID), 2, 0, 33, STATION),
        (mac.data(b"hello", STATION, BSSID, uplink=True, qos=True), 2, 8, 35, BSSID),
        (mac.data(b"", STATION, BSSID), 2, 4, 28, STATION),
        (mac.beacon(BSSID, b"lab"), 0, 8, 60, mac.BROADCAST),
    ],
    ids=["ack", "cts", "rts", "block_ack", "data", "qos_data", "null", "beacon"],
)
def test_frames_have_their_type_length_receiver_and_fcs(
    frame, frame_type, subtype, length, receiver
):
    assert (frame[0] >> 2 & 3, frame[0] >> 4) == (frame_type, subtype)
    assert (len(frame), frame[4:10]) == (length, receiver)
    assert rx.fcs_is_right(frame)


def test_a_beacon_is_a_chain_of_elements():
    rest = mac.beacon(BSSID, b"lab", channel=6, elements=mac.element(221, b"more"))[36:-4]
    elements = {}
    while rest:
        elements[rest[0]], rest = rest[2 : 2 + rest[1]], rest[2 + rest[1] :]
    assert (elements[0], elements[3], elements[221]) == (b"lab", b"\x06", b"more")


@pytest.mark.parametrize("padding", range(12))
def test_an_aggregate_splits_into_its_frames_whatever_the_eof_padding(padding):
    frames = [mac.data(bytes(size), STATION, BSSID, qos=True) for size in (1, 5000, 2, 3)]
    aggregate = mac.ampdu(frames, vht=True)
    padded = mac.pad_ampdu(aggregate, len(aggregate) + padding)
    assert len(padded) == len(aggregate) + padding
    assert rx.split_ampdu(padded) == frames


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: mac.ack(b"short"), "has 5 bytes. Use six"),
        (lambda: mac.cts(STATION, 40000), "duration_us cannot be 40000. Use"),
        (lambda: mac.beacon(BSSID, bytes(33)), "SSID length cannot be 33. Use"),
        (lambda: mac.ampdu([]), "cannot be empty. Pass at least one frame"),
        (lambda: mac.ampdu([bytes(4096)]), "MPDU length cannot be 4096. Use"),
    ],
)
def test_bad_frames_are_refused_with_cause_and_cure(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
