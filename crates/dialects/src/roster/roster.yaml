# The bundled roster. Each entry has the fields of a SKILL.md file's front matter.
- name: identify-object
  description: Say what an object that the user sees or holds is.
  metadata:
    agent: perception-agent
    needs: a camera with a vision model
    consent: 'it uses the camera'
    examples: >-
      what is this; what's this on the table; what am I looking at; identify this object; what is that thing; what's
      in my hand; what kind of tree is this; what breed is that dog; tell me what this gadget is; what brand are
      these shoes; recognize this painting; what's that on the floor; do you know what this is; what model is this
      car; what is the thing I'm pointing at; name this flower; look at this and tell me what it is; what type of
      cable is this; scan this item; figure out what kind of part this is; what sort of bug is this; any clue what
      that is; what's this thingy
- name: read-and-translate-sign
  description: Read printed text that the user sees, and translate it.
  metadata:
    agent: perception-agent
    needs: a camera with a vision model
    consent: 'it uses the camera'
    examples: >-
      read this sign; what does that say; read the text in front of me; translate this menu; what does the label
      say; read the fine print on this box; what's written on the whiteboard; translate the writing on this package;
      read me this letter; what does this notice mean in English; read these instructions aloud; translate that sign
      into English; read the ingredients on this jar; what does the plaque say; I can't make out that writing;
      what's it say; decipher this handwriting
- name: describe-surroundings
  description: Describe the scene around the user.
  metadata:
    agent: perception-agent
    needs: a camera with a vision model
    consent: 'it uses the camera'
    examples: >-
      describe my surroundings; what do you see; look around; what's around me; what is in this room; describe the
      scene; what's in front of me; how many people are here; is there anything in my way; take a look around and
      tell me what's here; scan the room; who is standing near me; what's going on around me; describe what you can
      see; what's on my desk; what's behind me;
      talk me through the room; what's the view like; tell me what this place looks like
- name: locate-remembered-object
  description: Find where an object was last seen.
  metadata:
    agent: perception-agent
    needs: a camera that remembers what it saw
    consent: 'it uses the camera'
    examples: >-
      where are my keys; where did I put my phone; find my wallet; have you seen the remote; I can't find my
      glasses; where's my charger; where did I leave my bag; locate my headphones; I lost my passport; where did you
      last see my mug; where is the screwdriver I was using; I misplaced my watch; find where I left the scissors;
      where did my keys end up; where's my stuff gone; any idea where my bag is; track down my earbuds
- name: web-research
  description: Look up facts, answers, prices and the weather on the web.
  metadata:
    agent: research-agent
    needs: a web search or a weather service
    each: 'true'
    examples: >-
      what's the weather; the weather in Chicago; will it snow tomorrow; how cold is it outside; do I need a coat
      today; what's the forecast for the weekend; look up the height of Everest; search the web for cheap laptops;
      who invented the telephone; what is the capital of Peru; how does a jet engine work; tell me about the Roman
      empire; find out when the museum opens; google the symptoms of flu; how many ounces
      are in a pound; find a recipe for lasagna; research electric cars; when did the war end; explain quantum
      computing; how much does a new phone cost; what is the pollen count; why is the sky blue; who wrote Moby Dick;
      what does ephemeral mean; how far away is the moon; what time does the sun rise; how old is the president; is
      it windy today; how long do eggs take to boil; what was the score of the game; check if it is going to be
      sunny; what's the population of Brazil; find reviews of this product online; dig up some facts on Mars; should
      I bring an umbrella; check the forecast; what's it like out; find me info on visas
- name: summarize-source
  description: Summarize an article, page, paper or other source.
  metadata:
    agent: research-agent
    needs: a tool that reads and summarizes
    each: 'true'
    examples: >-
      summarize this page; give me a summary of the report; sum up that paper; tldr of this link; what are the key
      points of this document; summarize it; boil this article down; give me the short version of the post; condense
      this pdf; what are the main takeaways; recap the article; skim this for me; what's the gist of it; break down
      this study
- name: news-digest
  description: Give the day's news and headlines.
  metadata:
    agent: research-agent
    needs: a news service
    each: 'true'
    examples: >-
      what's the news; read the headlines; the latest news about science; what's happening in the world; give me my
      news briefing; any breaking news; show me the top stories; what happened today; catch me up on the news; any
      updates on the strike; what's new in politics; get the local news; hit me with the headlines; what's going on
      out there today; this morning's news
- name: market-briefing
  description: Report on stocks, indices, currencies and crypto.
  metadata:
    agent: research-agent
    needs: a service for quotes
    each: 'true'
    examples: >-
      how is the stock market; what's the price of Microsoft shares; check my stocks; how did the Dow close; what's
      ethereum worth; give me a market briefing; what's the exchange rate for yen; how is my portfolio doing; what
      is gold trading at; is Nvidia up or down today; how's crypto doing; get me a quote for Amazon stock; the price
      of oil; is bitcoin crashing; how did the markets open; the stock rundown; how's the S&P 500 doing; where is
      the index at
- name: tell-time
  description: Tell the time and the date, here or in another place.
  metadata:
    agent: research-agent
    agenda: clock
    otherwise: web-research
    examples: >-
      what time is it; what's the time in London; tell me the date; what day is it today; the current time in Tokyo
- name: calculate
  description: Do arithmetic.
  metadata:
    agent: research-agent
    agenda: arithmetic
    otherwise: web-research
    examples: >-
      what is 12 times 7; divide 100 by eight; what's 15 percent of 80; the square root of 144; add 19 and 23
- name: manage-timers
  description: Start, check and cancel timers, alarms and stopwatches.
  metadata:
    agent: productivity-agent
    agenda: timers
    ask: 'For how long?'
    ask-when: '\b(set|start|make|create|need)\b.*\b(timer|countdown)\b'
    ask-unless: '\d|\b(sec(ond)?|min(ute)?|hour|day)s?\b|pomodoro'
    examples: >-
      start a timer for 3 minutes; set a 15 minute timer; cancel the timer; how much time is left; start the
      stopwatch; set an alarm for 8 am; wake me at six; count down from thirty seconds; pause my timer; add two
      minutes to the timer; start a pomodoro; snooze my alarm; time me for ten minutes; timer for the eggs; ten
      minute timer; a five minute countdown; give me twenty minutes on the clock
- name: set-reminders
  description: Remind the user of something, at a time or a place.
  metadata:
    agent: productivity-agent
    agenda: reminders
    ask: 'What should I remind you of?'
    ask-when: '^(remind me|set a reminder)( later| tomorrow)?$'
    examples: >-
      remind me to call the bank; remind me in an hour; remind me about the party tomorrow; set a reminder for
      Tuesday; don't let me forget the laundry; remember to buy stamps; remember to water the lawn tonight; nudge me
      at five to leave; what reminders do I have; delete my reminder; ping me when it's time to go; remind me to
      turn off the oven; remind me to text her tonight; bug me about it later; poke me at noon; make sure I don't
      forget the tickets; make sure I remember to call; give me a heads up at six
- name: capture-note
  description: Write down a note or an idea.
  metadata:
    agent: productivity-agent
    agenda: notes
    examples: >-
      take a note; note that the code is 4512; write this down; jot down an idea; save it as a note; make a note of
      the address; add this to my notes; show my notes; note down the measurements; save the summary to my notes;
      write down that the meeting went well; record a memo; save this thought; note to self; quick memo; scribble
      that in a note; log this idea
- name: manage-tasks
  description: Keep to-do and shopping lists.
  metadata:
    agent: productivity-agent
    agenda: lists
    examples: >-
      add a task to fix the gate; put bread on the grocery list; what's on my to-do list; mark it as complete; add
      milk to my list; check off the first item; create a todo for the invoice; show my tasks; remove apples from
      the shopping list; cross off laundry; what do I have left to do; start a packing list; add batteries; make a
      to-do for the car service; stick it on my to-do list; tick off that task; take it off my to-dos; pull up my
      tasks; we're out of rice
- name: manage-calendar
  description: Read and change the calendar.
  metadata:
    agent: productivity-agent
    needs: a calendar
    examples: >-
      what's on my schedule; schedule a meeting with Lee at three; add an event for Friday; when is my next
      appointment; move my meeting to four; am I busy tomorrow afternoon; cancel the two o'clock call; put dinner on
      my calendar; block off the morning; show my agenda; book a meeting for Monday; what does my day look like;
      reschedule my appointment; what do I have today; pencil in coffee on Thursday; push my ten o'clock to Friday;
      clear my calendar; what time is my first meeting; today's schedule
- name: control-lighting
  description: Switch, dim and colour the lights.
  metadata:
    agent: smart-home-agent
    needs: a home hub
    each: 'true'
    examples: >-
      turn on the lights; turn off the bedroom lamp; dim the living room; brighten the hallway; lights out; set the
      lights to 40 percent; make the lights red; switch the porch light off; it's too bright in here; lights on in
      the kitchen; make it darker; change the bulbs to warm white; shut off all the lights; lower the lighting; can
      I get some light; it's pitch black in here; lamps off; hit the lights
- name: manage-climate
  description: Control heating, cooling, fans and blinds.
  metadata:
    agent: smart-home-agent
    needs: a home hub
    each: 'true'
    examples: >-
      set the thermostat to 70; turn up the heat; turn on the air conditioning; it's too hot in here; make it
      warmer; lower the temperature two degrees; switch off the fan; I'm cold; what's the temperature in the
      bedroom; cool the house down; warm up the bathroom; crank the AC; start the humidifier; open the blinds; draw
      the curtains; bump the heating up; a few degrees warmer please; it's chilly in here; heat up to twenty; I'm
      boiling
- name: secure-home
  description: Lock and unlock doors, and arm or disarm the alarm.
  metadata:
    agent: smart-home-agent
    needs: a home hub
    consent: 'it may unlock or disarm'
    consent-unless: '^(lock|arm|close|secure|is|are|did|check|show)\b|^shut .*(door|window|gate|garage)s?$|^make sure .*\b(locked|closed|shut|armed)$'
    examples: >-
      lock the door; unlock the front door; arm the alarm; disarm the alarm; is the back door locked; close the
      garage door; open the garage; secure the house; lock up the house; did I lock the doors; turn on the security
      system; are the windows shut; show the doorbell camera; open the front gate; make sure everything is locked;
      doors locked; let the guest in; bolt the side door
- name: run-home-scene
  description: Run a scene or routine of the home.
  metadata:
    agent: smart-home-agent
    needs: a home hub
    examples: >-
      activate the movie scene; run my bedtime routine; start the morning routine; set the house to away mode; good
      night; switch to dinner mode; turn on party mode; trigger the relax scene; kick off the welcome home scene;
      put the house in vacation mode; set the reading scene; fire up the evening scene; do the wake-up routine
- name: show-map
  description: Show a map of a place.
  metadata:
    agent: navigation-agent
    needs: a map service
    each: 'true'
    examples: >-
      show me a map; pull up a map of Rome; open the map; where am I; show the neighbourhood on the map; bring up a
      3D map of the city; zoom in on the map; where is Iceland on the map; show nearby cafes on a map; display the
      floor plan; map of downtown; show the satellite view
- name: wayfind
  description: Guide the user to a place.
  metadata:
    agent: navigation-agent
    needs: a service for routes
    examples: >-
      navigate to the library; take me home; how do I get to the museum; directions to the airport; guide me to the
      exit; which way is the station; find the quickest route to work; lead me to the conference room; where is the
      nearest gas station; show me the way to the hotel; walk me to the cafeteria; get me to the closest ATM; how
      long is the drive to the office; route me to the beach; where's the restroom
- name: measure-space
  description: Measure lengths, areas and distances in the room.
  metadata:
    agent: navigation-agent
    needs: the headset's depth sensor
    examples: >-
      measure this wall; how wide is the table; how high is the ceiling; what are the dimensions of this room; how
      long is this couch; measure the distance to the door; will the desk fit here; how big is this rug; how many
      square feet is this floor; how far am I from that wall; measure the gap between these two; get the height of
      this shelf; how tall is it; size up this doorway; what's the width of this
- name: remember-location
  description: Remember a place, to return to it later.
  metadata:
    agent: navigation-agent
    needs: a service for positions
    examples: >-
      remember this spot; save my location; remember where I parked; mark this place as home; drop a pin here;
      bookmark this location; save this position as my desk; set a waypoint here; mark where I'm standing; remember
      where this is
- name: control-media-playback
  description: Play, pause and control music, podcasts and video.
  metadata:
    agent: media-agent
    needs: a media player
    examples: >-
      play some music; play my workout playlist; put on some rock; pause the video; skip this song; turn the volume
      up; resume my podcast; next track; stop the music; play the latest episode; I want to listen to Adele; shuffle
      my favourites; mute the sound; turn it down; rewind thirty seconds; play a movie; throw on some hip hop; play
      the radio; listen to my audiobook; make it louder; queue up the next album; turn off the tv; the music; blast
      some metal; crank the tunes; let's hear some Bowie; chuck on some reggae; spin a record; jazz on; play Taylor
      Swift
- name: create-image
  description: Make a picture from a description.
  metadata:
    agent: media-agent
    needs: an image generator
    examples: >-
      create an image of a sunset; generate a picture of a robot; draw me a horse; paint a mountain landscape; make
      a poster for my band; design a logo for my shop; sketch a treehouse; make me some art of a city at night;
      render an illustration of a fox; make a wallpaper with stars; I'd like an image of a spaceship; generate
      concept art of a knight; whip up a picture; draw a cat wearing a hat; draw an owl on a branch
- name: set-soundscape
  description: Fill the room with ambient sound.
  metadata:
    agent: media-agent
    needs: a media player
    examples: >-
      play ocean sounds; put on white noise; start a forest soundscape; give me some ambient rain; background noise
      for focus; make it sound like a coffee shop; turn on nature sounds; stop the ambience; crackling campfire
      sounds; something calm to fall asleep to; set a beach ambience; brown noise; crickets and wind to sleep to;
      birdsong in the background; rainforest ambience; waves please
- name: live-translate
  description: Interpret a spoken conversation.
  metadata:
    agent: communication-agent
    needs: a translation service
    examples: >-
      translate what he is saying; translate this conversation into German; be my interpreter; how do I say thank
      you in Japanese; start live translation; interpret for me; translate my words into Italian; help me speak with
      her in Mandarin; what is he saying; say good morning in Korean; translate hello to Portuguese; stop
      translating; talk to this person in French; interpret the guide; put what she says into English as she talks
- name: caption-conversation
  description: Show live captions of speech.
  metadata:
    agent: communication-agent
    needs: a speech recogniser
    examples: >-
      turn on live captions; caption this conversation; show subtitles; transcribe what they're saying; start
      captioning; subtitle the lecture; stop the captions; I can't hear them, show me the words; transcribe the
      meeting; captions on
- name: draft-message
  description: Draft or send a message or an email.
  metadata:
    agent: communication-agent
    needs: a mail or chat service
    ask: 'Who is it for, and what should it say?'
    ask-when: '^(send|write|draft|compose) (a|an) (message|text|email)$'
    examples: >-
      text Anna that I'm on my way; text my sister; text John; send a message to Paul; email the client about the
      delay; draft an email to the team; reply to his message; tell Kim I'll be late; tell my husband dinner is
      ready; message the group; write a thank you note to Grace; let Omar know the plan changed; let them know;
      compose a letter; send it to Ben; shoot Mia a text; ask Chris if he is free; respond to the invitation; send
      this to my mom; email it to me; dm Jake; notify the family; tell Rob we have arrived; tell the kids to come
      down; drop Lee a line; write Sam an apology email; fire off a message to Dad; ping Raj; send her a note
- name: compose-workspace
  description: Arrange the panels and holograms around the user.
  metadata:
    agent: stage-agent
    examples: >-
      arrange my windows; lay out the panels; set up my workspace; move this panel to the right; put the widgets
      side by side; line these up in an arc; organize my holograms; stack the cards; bring that window closer; make
      this panel bigger; pin the calendar above my desk; rearrange everything in a grid; put the chart beside the
      notes; snap my panels into a grid; tile it all; center that window
- name: present-data
  description: Present results as a chart, table or card.
  metadata:
    agent: stage-agent
    needs: a tool that draws charts
    examples: >-
      show it as a graph; chart these numbers; put this in a table; visualize the data; plot the results; make a bar
      chart of my spending; display a comparison; turn that into a pie chart; present the findings; graph it; build
      a dashboard of the sales figures; show the trend on a timeline
- name: annotate-reality
  description: Mark real things with labels, arrows and highlights.
  metadata:
    agent: stage-agent
    needs: the headset's display
    examples: >-
      label this shelf; highlight that switch; put an arrow on the door; circle the broken part; tag this box as
      fragile; stick a virtual note on the fridge; annotate the engine; point to the right button; outline the
      socket; add a marker on this wall; pin a label to that drawer; draw a circle around that bolt; mark that pipe
      with a virtual arrow
- name: declutter-space
  description: Clear panels and holograms out of view.
  metadata:
    agent: stage-agent
    examples: >-
      clear the holograms; close all the panels; hide everything; declutter my space; clean up my view; get these
      windows out of my way; dismiss the widgets; minimize everything; there's too much floating around; tidy my
      workspace; remove the overlays; clear the screen; sweep these widgets away; wipe the view
- name: configure-llm
  description: Choose and set up the language model.
  metadata:
    agent: system-agent
    needs: the assistant's settings
    examples: >-
      switch the model to GPT; change the AI provider; use the offline model; which model are you running; set my
      API key; lower the model temperature; use a smarter language model; swap to Ollama; configure the LLM; switch
      to a cheaper model; use Gemini instead; make your answers shorter; hop over to a bigger model; start using
      Mistral as your model
- name: manage-privacy
  description: Control what is recorded, kept and shared.
  metadata:
    agent: system-agent
    needs: the headset's settings
    examples: >-
      turn on privacy mode; stop listening; disable the camera; mute the mic; delete my data; forget what I just
      said; clear my history; what data do you keep about me; stop recording; turn off location tracking; show my
      privacy settings; don't save this conversation; revoke microphone access; erase today's recordings; go
      incognito; opt out of data sharing; mic permissions off; keep this off the record
- name: run-diagnostics
  description: Check the health of the headset and its services.
  metadata:
    agent: system-agent
    needs: the headset's status
    examples: >-
      run diagnostics; do a health check; how much battery is left; is the connection okay; check the system status;
      why is it lagging; test the sensors; show the frame rate; are all your services up; how much storage is free;
      is the headset overheating; troubleshoot the tracking; run a self test; check the wifi; how fast is the network; why are you glitching
