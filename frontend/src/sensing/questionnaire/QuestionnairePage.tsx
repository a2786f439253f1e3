import { request } from "../../shared/api";
import { Tabs } from "../../shared/controls";
import { Empty, Loaded } from "../../shared/notices";
import { useResource } from "../../shared/resource";
import { urlParam } from "../../shared/url";
import { FeedSelect, Page, WithFeed } from "../layout";
import { type Feed, path } from "../server";
import { AnswerForm } from "./AnswerForm";
import { Editor } from "./Editor";
import type { Questionnaire } from "./questions";
import { Results } from "./Results";

const tabParam = urlParam("tab");

export function QuestionnairePage() {
  return <WithFeed need="either">{(feed) => <FeedQuestionnaire feed={feed} />}</WithFeed>;
}

function FeedQuestionnaire({ feed }: { feed: Feed }) {
  const loaded = useResource(
    (signal) => request<Questionnaire>(path`/feeds/${feed.name}/questionnaire`, { signal }),
    [],
  );
  const tabs: [string, string][] = [];
  if (feed.can_write) tabs.push(["answer", "Answer"]);
  if (feed.can_read) tabs.push(["results", "Results"]);
  if (feed.role === "owner") tabs.push(["edit", "Edit"]);
  const [tab] = tabs.find(([name]) => name === tabParam.value) ?? tabs[0]!;

  function content(questionnaire: Questionnaire) {
    if (tab === "edit") return <Editor feed={feed} questionnaire={questionnaire} onSaved={loaded.reload} />;
    const { questions } = questionnaire;
    if (!questions.length)
      return (
        <Empty title="This feed asks no questions">{feed.role === "owner" && "Add some under Edit."}</Empty>
      );
    return tab === "answer" ? (
      <AnswerForm feed={feed} questions={questions} />
    ) : (
      <Results feed={feed} questions={questions} />
    );
  }
  return (
    <Page narrow title={loaded.data?.title || "Questionnaire"}>
      <div class="row fields filters">
        <FeedSelect feed={feed} need="either" />
      </div>
      <div class="stack">
        <Tabs label="Questionnaire" value={tab} options={tabs} onChange={tabParam.set}>
          <Loaded from={loaded}>{content}</Loaded>
        </Tabs>
      </div>
    </Page>
  );
}
