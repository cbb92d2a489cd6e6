from hermes_synapse.errors import SynapseError


class ModelError(SynapseError):
    """A model could not be reached or loaded, or its answer was unusable."""
