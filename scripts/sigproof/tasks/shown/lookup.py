"""How a task is shown."""

from sigproof.tasks.one_arm import OneArm
from sigproof.tasks.shown.endpoints import Responses, Times
from sigproof.tasks.shown.one_arm import Prognosis
from sigproof.tasks.shown.shown import Shown
from sigproof.tasks.shown.two_arms import Benefit
from sigproof.tasks.task import Task
from sigproof.tasks.time_to_event import TimeToEvent
from sigproof.tasks.two_arms import TwoArms


def shown_for(task: Task) -> Shown:
    endpoint = task.endpoint
    words = Times(endpoint, endpoint.competing) if isinstance(endpoint, TimeToEvent) else Responses(endpoint)
    if isinstance(task, TwoArms):
        return Benefit(task, words)
    assert isinstance(task, OneArm)
    return Prognosis(task, words)
