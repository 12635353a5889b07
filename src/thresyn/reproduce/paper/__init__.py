"""The figures and claims of Hartstein and Koch, "A Self-Learning Neural Network" (1988)."""

from thresyn.reproduce.paper.report import Reproduction, reproduce

__all__ = ["Reproduction", "reproduce"]
