// OVTRIM_COMMAND(name, the function in commands/ that makes it, summary), in the order of the help.

// The main job
OVTRIM_COMMAND("trim", make_trim_command, "Build and verify a runtime that holds only what the models need")

// The steps, one by one
OVTRIM_COMMAND("optimize", make_optimize_command, "Write an equivalent IR that is smaller and faster")
OVTRIM_COMMAND("collect", make_collect_command, "Write the usage of models, or of a program, as CSV")
OVTRIM_COMMAND("merge-stats", make_merge_stats_command, "Merge usage from several models and devices")
OVTRIM_COMMAND("gen-header", make_gen_header_command, "Turn usage into the header of a selective build")
OVTRIM_COMMAND("compile", make_compile_command, "Compile a model, and save it as a .ovt")

// Using a model
OVTRIM_COMMAND("run", make_run_command, "Run a model on .npy files or on seeded data")
OVTRIM_COMMAND("benchmark", make_benchmark_command, "Time a model, with the flags and reports of benchmark_app")
OVTRIM_COMMAND("info", make_info_command, "Show what a model takes, gives and needs")
