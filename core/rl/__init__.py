"""Dyna: an agent that learns from real episodes, and from episodes that a learned model imagines.

This folder is the whole method, and needs only PyTorch, NumPy and Gymnasium. Run it with `python -m core.rl.dyna`,
or copy it anywhere and run `python -m rl.dyna`. Read it in this order:

    dyna.py           the loop
    config.py         its settings
    events.py         what it yields
    rollout.py        playing episodes, in a real world or an imagined one
    buffer.py         remembering real steps, and drawing batches of them
    networks.py       the one kind of neural network
    agent.py          choosing actions
    advantages.py     how good each action turned out to be
    losses.py         what the networks minimise
    a2c.py            one update of the agent
    world_model.py    imagining a step
    model_fitting.py  one update of the world model

Episodes are NumPy arrays, as Gymnasium's are. They become tensors only where a network learns from them.
In shapes, T counts steps, N episodes played side by side, B rows of a batch, and S the numbers in a state.
"""
