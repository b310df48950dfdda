//! From an MCP request to a command, and from its reply back.

use katai_tools::{Caller, Definition, INSTRUCTIONS, Question, Reply, Standing, Tools, Turn};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ElicitRequest, Implementation, InputRequest,
    InputRequiredResult, ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion,
    ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, RoleServer};
use rmcp::{ErrorData, ServerHandler};
use tokio::sync::mpsc;

use crate::elicit;

pub struct Handler(pub Tools);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("katai", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.definitions().into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (steps, mut taken) = mpsc::unbounded_channel();
        let progress = move |step| drop(steps.send(step));
        let report = async {
            let mut count = 0.;
            while let Some((step, token)) = taken.recv().await.zip(context.meta.get_progress_token()) {
                count += 1.;
                context
                    .peer
                    .notify_progress(ProgressNotificationParam::new(token, count).with_message(step))
                    .await
                    .ok();
            }
            std::future::pending().await
        };
        tokio::select! {
            biased;
            never = report => never,
            response = self.respond(request, &context, &progress) => response,
            () = context.ct.cancelled() => Err(ErrorData::invalid_request("the call was cancelled", None)),
        }
    }
}

impl Handler {
    async fn respond(
        &self,
        request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
        progress: &(dyn Fn(String) + Sync),
    ) -> Result<CallToolResponse, ErrorData> {
        let caller = || Caller { can_ask: elicit::is_supported(context), progress };
        let mut turn = match request.request_state {
            Some(ticket) => {
                let answer = request.input_responses.and_then(|mut answers| answers.remove(elicit::FIELD));
                let answer = answer.and_then(|answer| serde_json::from_value(answer).ok());
                self.0.answer(&ticket, answer.as_ref().is_some_and(elicit::is_yes), caller()).await
            }
            None => match self.0.read_call(&request.name, request.arguments.unwrap_or_default()) {
                Some(Ok(work)) => self.0.call(work, caller()).await,
                Some(Err(setback)) => Turn::Reply(setback.into()),
                None => return Err(ErrorData::invalid_params(format!("there is no tool \"{}\"", request.name), None)),
            },
        };
        // Since 2026-07-28 a server does not send requests: it answers with its question, and is called again.
        let asks_by_answering =
            context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
        loop {
            turn = match turn {
                Turn::Reply(reply) => return Ok(result(reply).into()),
                Turn::Question(question) if asks_by_answering => return Ok(input_required(question).into()),
                Turn::Question(question) => {
                    let answer = context.peer.create_elicitation(elicit::form(&question)).await;
                    self.0.answer(&question.ticket, answer.is_ok_and(|answer| elicit::is_yes(&answer)), caller()).await
                }
            };
        }
    }
}

fn tool(Definition { name, description, schema, read_only }: Definition) -> Tool {
    let tool = Tool::new(name, description, schema);
    if read_only { tool.annotate(ToolAnnotations::new().read_only(true)) } else { tool }
}

fn result(Reply { status, text, image }: Reply) -> CallToolResult {
    let image = image.map(|jpeg| ContentBlock::image(jpeg, "image/jpeg"));
    let content = [ContentBlock::text(text)].into_iter().chain(image).collect();
    if status == Standing::Ok { CallToolResult::success(content) } else { CallToolResult::error(content) }
}

fn input_required(question: Question) -> InputRequiredResult {
    let form = InputRequest::Elicitation(ElicitRequest::new(elicit::form(&question)));
    InputRequiredResult::new(Some([(elicit::FIELD.into(), form)].into()), Some(question.ticket))
}
