"""The search for a deployment. It only proposes, from rough maps: the checklist gives every figure."""
