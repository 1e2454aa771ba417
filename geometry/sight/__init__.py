"""Sight between upright prisms. `scene` describes the table and `queries` asks about it.

The kernels read the arrays of `packed`, and `search` rules on one pair. In them, a prism is a **body**. A
blocker's edges come in **runs**, and its **spines** are long chords within it. A pair's **corridor** holds
every line between them, and a **beam** is a bundle of those in plan view.
"""
