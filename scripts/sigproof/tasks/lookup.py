"""The task of a study."""

from sigproof.data.cohort import Cohort
from sigproof.data.study import UNUSED_BY_ENDPOINT, Study
from sigproof.errors import InputError
from sigproof.models.plan import models_of
from sigproof.models.registry import MODELS
from sigproof.tasks.binary import Binary
from sigproof.tasks.one_arm import OneArm
from sigproof.tasks.task import Task
from sigproof.tasks.time_to_event import TimeToEvent
from sigproof.tasks.two_arms import TwoArms


def task_of(study: Study, cohort: Cohort) -> Task:
    """A benefit study may leave its endpoint to the samples table."""
    competing = any(source.competing_value for source in study.all_sources())
    endpoint = Binary() if "response" in cohort.samples else TimeToEvent(competing)
    return TwoArms(endpoint) if study.task == "benefit" else OneArm(endpoint)


def with_endpoint_of(study: Study, cohort: Cohort) -> Study:
    """Settles the endpoint, and refuses the keys and models that do not suit it."""
    endpoint = task_of(study, cohort).endpoint.name
    if study.task != "benefit":
        return study
    for key in UNUSED_BY_ENDPOINT[endpoint]:
        if getattr(study, key):
            raise InputError(
                f"The endpoint is {endpoint}, which has no use for `{key}`. Remove it, or set `endpoint`."
            )
    if unsuited := [name for name in models_of(study) if MODELS[name].needs_times and endpoint != "survival"]:
        raise InputError(
            f"The model {unsuited[0]} needs survival times, and the endpoint is {endpoint}. Take it out of `models`."
        )
    return study.model_copy(update={"endpoint": endpoint})
