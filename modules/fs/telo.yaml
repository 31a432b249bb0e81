kind: Telo.Library
metadata:
  name: Filesystem
  version: 0.9.4
  description: Reading, writing, listing and removing files and folders.
exports:
  kinds: [File, FileWrite, FileEdit, DirectoryListing, DirectoryCreation, TreeSnapshot, TreeSync, FileRemoval]
---
kind: Telo.Definition
metadata:
  name: File
  description: Reads a whole file.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd: { type: string, x-telo-eval: compile, description: The folder that relative paths start from. }
inputType:
  type: object
  additionalProperties: false
  required: [path]
  properties:
    path: { type: string, minLength: 1, description: The file. }
    encoding: { type: string, enum: [utf8, base64], default: utf8, description: How to turn its bytes into text. }
outputType:
  type: object
  additionalProperties: false
  required: [content, size]
  properties:
    content: { type: string, description: The text. }
    size: { type: integer, description: How many bytes the file has. }
---
kind: Telo.Definition
metadata:
  name: FileWrite
  description: Creates a file, or replaces all that it holds.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd: { type: string, x-telo-eval: compile, description: The folder that relative paths start from. }
inputType:
  type: object
  additionalProperties: false
  required: [path, content]
  properties:
    path: { type: string, minLength: 1, description: The file. }
    content:
      description: Text or bytes.
      anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }]
    encoding: { type: string, enum: [utf8, base64], default: utf8, description: How `content` is written if it is text. }
    createParents: { type: boolean, default: false, description: Also creates the folders that lead to it. }
outputType:
  type: object
  additionalProperties: false
  required: [bytesWritten]
  properties:
    bytesWritten: { type: integer, description: The size of the file now. }
---
kind: Telo.Definition
metadata:
  name: FileEdit
  description: Replaces a piece of text in a file, and changes no other byte.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd: { type: string, x-telo-eval: compile, description: The folder that relative paths start from. }
inputType:
  type: object
  additionalProperties: false
  required: [path, oldString, newString]
  properties:
    path: { type: string, minLength: 1, description: The file. }
    oldString: { type: string, minLength: 1, description: The text to find. The edit fails without it. }
    newString: { type: string, description: What takes its place. }
    replaceAll: { type: boolean, default: false, description: Allows more than one match. }
outputType:
  type: object
  additionalProperties: false
  required: [replacements]
  properties:
    replacements: { type: integer, description: How many matches there were. }
---
kind: Telo.Definition
metadata:
  name: DirectoryListing
  description: Lists a folder in the order of its names.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd: { type: string, x-telo-eval: compile, description: The folder that relative paths start from. }
inputType:
  type: object
  additionalProperties: false
  properties:
    path: { type: string, minLength: 1, description: The folder. The default is `cwd`. }
    recursive: { type: boolean, default: false, description: Lists each inner folder after its own entry. }
outputType:
  type: object
  additionalProperties: false
  required: [entries]
  properties:
    entries:
      description: What the folder holds.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [name, path, type, size]
        properties:
          name: { type: string, description: The last part of its path. }
          path: { type: string, description: The way to it from `cwd`. }
          type: { type: string, enum: [file, directory, other], description: A symbolic link is `other`. }
          size: { type: integer, description: How many bytes it has. }
---
kind: Telo.Definition
metadata:
  name: DirectoryCreation
  description: Creates a folder.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd: { type: string, x-telo-eval: compile, description: The folder that relative paths start from. }
inputType:
  type: object
  additionalProperties: false
  required: [path]
  properties:
    path: { type: string, minLength: 1, description: The folder. }
    createParents: { type: boolean, default: false, description: "Also creates the folders that lead to it, and accepts one that exists." }
outputType:
  type: object
  additionalProperties: false
  required: [created]
  properties:
    created: { type: boolean, description: False if the folder was there before. }
---
kind: Telo.Definition
metadata:
  name: TreeSnapshot
  description: Hashes every regular file under a folder.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd: { type: string, x-telo-eval: compile, description: The folder that relative paths start from. }
inputType:
  type: object
  additionalProperties: false
  properties:
    path: { type: string, minLength: 1, description: The folder. The default is `cwd`. }
    exclude: { type: array, items: { type: string }, description: Names of files and folders to leave out wherever they are. }
outputType:
  type: object
  additionalProperties: false
  required: [files]
  properties:
    files:
      description: The files, in the order of their paths.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [path, hash]
        properties:
          path: { type: string, description: The way to it from `cwd`. }
          hash: { type: string, description: Its SHA-256 in hexadecimal. }
---
kind: Telo.Definition
metadata:
  name: TreeSync
  description: Writes some files and then removes some paths. It touches nothing else.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd: { type: string, x-telo-eval: compile, description: The folder that relative paths start from. }
inputType:
  type: object
  additionalProperties: false
  properties:
    write:
      description: The files to write, with the folders that lead to them.
      type: array
      items:
        type: object
        additionalProperties: false
        required: [path, content]
        properties:
          path: { type: string, minLength: 1, description: The file. }
          content:
            description: Text or bytes.
            anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }]
          encoding: { type: string, enum: [utf8, base64], default: utf8, description: How `content` is written if it is text. }
    delete:
      description: The files and folders to remove, if they exist.
      type: array
      items: { type: string, minLength: 1 }
outputType:
  type: object
  additionalProperties: false
  required: [written, deleted]
  properties:
    written: { type: integer, description: The length of `write`. }
    deleted: { type: integer, description: The length of `delete`. }
---
kind: Telo.Definition
metadata:
  name: FileRemoval
  description: Removes a file or a folder, which must exist.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd: { type: string, x-telo-eval: compile, description: The folder that relative paths start from. }
inputType:
  type: object
  additionalProperties: false
  required: [path]
  properties:
    path: { type: string, minLength: 1, description: What to remove. }
    recursive: { type: boolean, default: false, description: Allows a folder and removes all that it holds. }
outputType:
  type: object
  additionalProperties: false
  required: [removed]
  properties:
    removed: { type: boolean, description: Always true. }
