"""One night's job: tonight's commit against earlier ones, all measured on tonight's machine."""
