"""Diceland: a war game for two, whose soldiers are dice on a hex grid."""
