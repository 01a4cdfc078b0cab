"""Subtitles, audio and video, read into text with the time of each sentence."""
