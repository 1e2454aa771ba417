"""Proving that no pose of a whole stretch of ground sees a target, by asking about cells of poses.

A **pose** is a centre and a facing. A **ground** is the poses that one model may take, and a **watcher** is a
ground with its ranges. A **mark** is a target, and a **witness** is a pose that sees it.

`prover` is the way in. `cells` and `settling` prove one mark, and `squares` and `shading` a whole map.
"""
