"""Teaching from demonstrations: their links, a teacher's practice, and the goals."""
