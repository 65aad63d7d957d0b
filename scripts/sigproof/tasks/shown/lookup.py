"""How a task is shown."""

from sigproof.tasks.shown.one_arm import Response, Survival
from sigproof.tasks.shown.two_arms import Benefit
from sigproof.tasks.shown.view import Shown
from sigproof.tasks.task import Task
from sigproof.tasks.two_arms import TwoArms


def shown_for(task: Task) -> Shown:
    one_arm = Survival() if task.endpoint.name == "survival" else Response()
    return Benefit(task, one_arm) if isinstance(task, TwoArms) else one_arm
