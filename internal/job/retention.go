package job

// Retention is how long a job's record is kept, unless the folder fills up first.
const Retention = maxAge
