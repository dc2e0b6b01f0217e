"""A control engineer's questions, answered for every member: poles, gains and responses."""
