"""An offline Buildkite, written from its documentation and knowing nothing of vspec.

pipeline.py uploads, schedule.py decides what runs, and agent.py runs it. Where the documentation
is silent, each takes the reading that is least safe for a pipeline.
"""
