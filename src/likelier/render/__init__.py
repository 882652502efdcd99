"""Pictures and reports of whatever the other packages return."""
