"""Turns that know no dialect. Each public function takes a size and a variant."""
