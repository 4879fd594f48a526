// OVTRIM_COMMAND(name, the function in commands/ that makes it, summary), in the order of the help.

// The main job

// The steps, one by one

OVTRIM_COMMAND("compile", make_compile_command, "Compile a model, and save it as a .ovt")

// Using a model
OVTRIM_COMMAND("run", make_run_command, "Run a model on .npy files or on seeded data")
