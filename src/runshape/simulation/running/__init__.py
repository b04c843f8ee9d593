"""Runs the regions that `cut` wrote: in ChampSim, in any command, or on this machine's processor."""
