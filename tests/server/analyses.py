"""A client for one analysis, and the files that its tests share."""

from helpers import fenced

NOVEMBER = b"invoice,region,amount\nA1,North,100\nA2,South,250\nA3,North,50\n"
DECEMBER = b"invoice,region,amount\nB1,North,1000\nB2,South,2500\nB3,South,700\n"
TOTAL = fenced("total = int(sales['amount'].sum())\nanswer = total")
DOUBLE = fenced("answer = total * 2")


class Analysis:
    def __init__(self, server, id=None, **body):
        self.server = server
        self.id = id or server.post("/v1/analyses", **body)["id"]
        self.path = f"/v1/analyses/{self.id}"

    def get(self, path="", expect=200, **query):
        reply = self.server.http.get(self.path + path, params=query)
        assert reply.status_code == expect, reply.text
        return reply

    def post(self, path, /, **body):
        return self.server.post(self.path + path, **body)

    def delete(self, path=""):
        return self.server.http.delete(self.path + path).status_code

    def add(self, name, content, /, expect=201, **fields):
        files = {"file": (name, content)}
        reply = self.server.http.post(f"{self.path}/files", files=files, data=fields)
        assert reply.status_code == expect, reply.text
        return reply.json()

    def ask(self, question, **body):
        return self.post("/ask", question=question, **body)

    def edit(self, answer, **body):
        return self.post(f"/answers/{answer['id']}/edit", **body)

    def rerun(self, **body):
        return self.post("/rerun", **body)["answers"]

    def current(self, field="text"):
        return [each[field] for each in self.get().json()["answers"] if each["current"]]
