"""The job that trains at several K and recommends one."""
