"""Where the nights are kept: a file for each job, in a folder or on a branch, never rewritten."""
