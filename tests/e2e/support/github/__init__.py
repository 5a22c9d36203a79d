"""GitHub Actions offline, written from its documentation and knowing nothing of vspec.

schedule.py is a model of what runs; act.py really runs a workflow, against api.py and the
stand-ins under actions/.
"""
