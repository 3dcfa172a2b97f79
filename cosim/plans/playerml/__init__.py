"""PlayerML (Knöpfle and Jung): scene definitions, timed actions, and replies."""

from cosim.plans.playerml.replies import Reply
from cosim.plans.playerml.script import Performance, Script
from cosim.plans.playerml.setting import Setting

__all__ = ["Performance", "Reply", "Script", "Setting"]
