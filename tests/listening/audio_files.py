"""Audio files made for the tests."""

import av
import numpy as np

from lanesmith.demo_song import DemoSong

SONG = DemoSong(seconds=6)


def encode(path, codec, rate=44_100, layout="stereo", samples=None, tags=(), cover=None, **options):
    samples = SONG.samples(rate) if samples is None else samples
    kind = "mp4" if path.suffix == ".m4a" else None
    with av.open(str(path), "w", kind, options=options) as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, rate, layout=layout)
        if cover:
            picture = container.add_stream("png", width=4, height=4, pix_fmt="rgb24")
            picture.disposition = av.stream.Disposition.attached_pic.value
            packet = av.Packet(cover)
            packet.stream = picture
            container.mux(packet)
        planes = np.tile(samples, (stream.layout.nb_channels, 1))
        frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
        frame.rate, frame.pts = rate, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    if codec == "libmp3lame":
        _declare_true_delay(path)
    return path


def _declare_true_delay(path):
    """At low rates, PyAV 19 writes 47 samples in the tag, where LAME's delay is 576."""
    data = bytearray(path.read_bytes())
    at = data.find(b"Info") + 141
    if int.from_bytes(data[at : at + 2]) >> 4 == 47:
        data[at : at + 2] = (576 << 4 | data[at + 1] & 15).to_bytes(2)
        path.write_bytes(data)


def delay(samples, reference):
    """How many samples later the sound comes than in the reference."""
    size = 1 << 19
    product = np.fft.rfft(samples, size) * np.fft.rfft(reference, size).conj()
    return (int(np.fft.irfft(product).argmax()) + size // 2) % size - size // 2
