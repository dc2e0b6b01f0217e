from setmember.bench.asv import benchmarks

Cost, Accuracy = benchmarks(["piqp"])
