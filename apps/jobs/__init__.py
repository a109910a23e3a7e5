"""Background work: declaring a job and asking for it (`job`), and running it in a server (`runner`)."""
