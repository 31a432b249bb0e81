kind: Telo.Library
metadata:
  name: Filesystem
  version: 0.16.0
  description: Reads, writes, lists, moves, copies and removes files and folders.
exports:
  kinds: [File, FileWrite, FileEdit, DirectoryListing, DirectoryCreation, TreeSnapshot, TreeSync, FileRemoval, Move, Copy]
---
kind: Telo.Definition
metadata:
  name: File
  description: Reads a whole file.
capability: Telo.Invocable
throws:
  codes:
    ERR_FILE_TOO_LARGE: { x-telo-since: 0.12.0, description: "The file is larger than `maxBytes`. The data is `path`, `maxBytes` and `size`." }
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      description: The folder that relative paths start from.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.11.0
      x-telo-eval: compile
inputType:
  type: object
  additionalProperties: false
  required: [path]
  properties:
    path: { type: string, minLength: 1, description: The file. }
    encoding: { type: string, enum: [utf8, base64], default: utf8, description: How to turn its bytes into text. }
    maxBytes: { type: integer, minimum: 0, description: The largest file that is read. }
outputType:
  type: object
  additionalProperties: false
  required: [content, size]
  properties:
    content: { type: string, description: The text. }
    size: { type: integer, description: How many bytes the file has. }
    sha256: { type: string, description: The digest of its bytes in hexadecimal. }
---
kind: Telo.Definition
metadata:
  name: FileWrite
  description: Creates a file, or replaces all that it holds.
capability: Telo.Invocable
throws:
  codes:
    ERR_FILE_TOO_LARGE: { x-telo-since: 0.15.0, description: "The content is larger than `maxBytes`, and the file is as it was. The data is `path`, `maxBytes` and, unless it is a stream, `size`." }
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      description: The folder that relative paths start from.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.11.0
      x-telo-eval: compile
inputType:
  type: object
  additionalProperties: false
  required: [path, content]
  properties:
    path: { type: string, minLength: 1, description: The file. }
    content:
      description: Text, bytes, or a stream of bytes, which is never held in memory.
      anyOf: [{ type: string }, { x-telo-type: Telo.Bytes }, { x-telo-type: { name: Telo.Stream, of: Telo.Bytes } }]
    encoding: { type: string, enum: [utf8, base64], default: utf8, description: How `content` is written if it is text. }
    createParents: { type: boolean, default: false, description: Also creates the folders that lead to it. }
    maxBytes: { type: integer, minimum: 0, description: The most that is written. }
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
    cwd:
      description: The folder that relative paths start from.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.11.0
      x-telo-eval: compile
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
  description: Lists a folder, whole or page by page.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      description: The folder that relative paths start from.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.11.0
      x-telo-eval: compile
inputType:
  type: object
  additionalProperties: false
  properties:
    path: { type: string, description: The folder. The default is `cwd`. }
    recursive: { type: boolean, default: false, description: Lists what inner folders hold too. }
    exclude: { type: array, items: { type: string }, description: Names of files and folders to leave out wherever they are. }
    limit: { type: integer, minimum: 1, description: The most entries in a page. Pages are in the order of whole paths. }
    cursor: { type: string, description: The `nextCursor` of the page before. }
outputType:
  type: object
  additionalProperties: false
  required: [entries]
  properties:
    nextCursor: { type: string, description: Present if more entries follow. }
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
    cwd:
      description: The folder that relative paths start from.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.11.0
      x-telo-eval: compile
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
  description: Hashes files, and every regular file under folders.
capability: Telo.Invocable
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      description: The folder that relative paths start from.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.11.0
      x-telo-eval: compile
inputType:
  type: object
  additionalProperties: false
  properties:
    paths: { type: array, items: { type: string }, description: The files and folders. The default is `cwd`. }
    path: { type: string, minLength: 1, description: "The older form: one folder, which must exist." }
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
          size: { type: integer, description: How many bytes it has. }
    missing: { type: array, items: { type: string }, description: Those of `paths` at which there is nothing. }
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
    cwd:
      description: The folder that relative paths start from.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.11.0
      x-telo-eval: compile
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
    cwd:
      description: The folder that relative paths start from.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.11.0
      x-telo-eval: compile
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
---
kind: Telo.Definition
metadata:
  name: Move
  description: Renames a file or a folder. It replaces nothing.
capability: Telo.Invocable
throws:
  codes:
    ERR_PATH_NOT_FOUND: { description: The source does not exist. }
    ERR_PATH_EXISTS: { description: The destination exists. }
    ERR_MOVE_INTO_ITSELF: { description: "The destination is the source, or inside it." }
    ERR_MOVE_CROSS_DEVICE: { description: The two paths are on different file systems. }
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      description: The folder that relative paths start from.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.11.0
      x-telo-eval: compile
inputType:
  type: object
  additionalProperties: false
  required: [path, destination]
  properties:
    path: { type: string, minLength: 1, description: The source. }
    destination: { type: string, minLength: 1, description: The new path. The folders that lead to it are created. }
outputType:
  type: object
  additionalProperties: false
  required: [moved, destination]
  properties:
    moved: { type: string, description: The same `path`. }
    destination: { type: string, description: The same `destination`. }
---
kind: Telo.Definition
metadata:
  name: Copy
  description: Copies a file or a folder, wholly or not at all. It replaces nothing.
capability: Telo.Invocable
throws:
  codes:
    ERR_PATH_NOT_FOUND: { description: The source does not exist. }
    ERR_PATH_EXISTS: { description: The destination exists. }
    ERR_COPY_INTO_ITSELF: { description: "The destination is the source, or inside it." }
    ERR_COPY_UNSUPPORTED_ENTRY: { description: The source has a symbolic link or a special file. }
schema:
  type: object
  additionalProperties: false
  properties:
    cwd:
      description: The folder that relative paths start from.
      type: string
      x-telo-type: { name: Telo.HostPath, entry: directory }
      x-telo-since: 0.11.0
      x-telo-eval: compile
inputType:
  type: object
  additionalProperties: false
  required: [path, destination]
  properties:
    path: { type: string, minLength: 1, description: The source. }
    destination: { type: string, minLength: 1, description: The new path. The folders that lead to it are created. }
outputType:
  type: object
  additionalProperties: false
  required: [copied, destination, files]
  properties:
    copied: { type: string, description: The same `path`. }
    destination: { type: string, description: The same `destination`. }
    files: { type: integer, description: How many files were copied. }
