"""The task of a study."""

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.tasks.binary import Binary
from sigproof.tasks.one_arm import OneArm
from sigproof.tasks.task import Task
from sigproof.tasks.time_to_event import TimeToEvent
from sigproof.tasks.two_arms import TwoArms


def task_of(study: Study, cohort: Cohort) -> Task:
    """A benefit study may leave its endpoint to the samples table."""
    endpoint = Binary() if "response" in cohort.samples else TimeToEvent()
    return TwoArms(endpoint) if study.task == "benefit" else OneArm(endpoint)
