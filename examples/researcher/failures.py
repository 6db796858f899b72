import workings

for result in workings.Evaluation("runs/pal").results():
    if result.outcome != "right":
        print(result.problem.question)
        print(result.answer.program)
        for finding in result.answer.findings:
            print("Finding:", finding.message)
