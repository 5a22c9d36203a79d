"""Servers, clients and runners that the end-to-end tests share."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
