kind: Telo.Application
metadata: { name: Draft }
imports: { Fs: builtin:fs, Console: builtin:console }
targets:
  - invoke: { kind: Fs.FileWrite }
    inputs: { path: letter.txt, content: Dear NAME }
  - invoke: { kind: Fs.FileEdit }
    inputs: { path: letter.txt, oldString: NAME, newString: reader }
  - name: letter
    invoke: { kind: Fs.File }
    inputs: { path: letter.txt }
  - invoke: { kind: Fs.FileRemoval }
    inputs: { path: letter.txt }
  - invoke: !ref Console.writeLine
    inputs: { output: !cel steps.letter.result.content }
