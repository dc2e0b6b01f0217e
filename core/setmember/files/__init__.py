"""Reads users' files into a Problem."""

from setmember.files.descriptions import read_noise
from setmember.files.recordings import Recordings, read_problem

__all__ = ["Recordings", "read_noise", "read_problem"]
