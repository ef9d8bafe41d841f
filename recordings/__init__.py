"""Users' files as samples, beats and labels, and the synthetic subject.

`recording` runs the steps. `formats` opens any file as a `Table`, `clock` and `waveform` find the
pulse's trials in it, and `raw` puts them through the detector. `reference` reads the pressures,
`alignment` and `lag` put them on the beats' clock, and `labels` gives each beat its own.
"""

from augpitn.recordings.beat_table import write_beats
from augpitn.recordings.recording import Recording, read_recording

__all__ = ["Recording", "read_recording", "write_beats"]
