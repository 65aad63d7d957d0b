"""Each task's figures and wording. They lie apart from its measures, so that changing them retrains nothing."""
